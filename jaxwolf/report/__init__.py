"""What a fit found, and the HTML page that shows it."""

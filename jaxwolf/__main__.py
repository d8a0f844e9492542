from jaxwolf.cli import main

main(prog_name="jaxwolf")

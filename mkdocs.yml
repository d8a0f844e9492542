site_name: jaxwolf
site_description: Least-squares SVMs that tune themselves with grey wolf optimisers, on JAX
theme:
  name: readthedocs
  highlightjs: false  # it would load a script from another host
nav:
  - Start: index.md
  - Models:
      - regression.md
      - classification.md
      - forecasting.md
      - best-setting.md
      - large-samples.md
  - Optimisers:
      - optimizers.md
      - suites.md
      - studies.md
  - From a file:
      - command-line.md
      - files.md
      - plots.md
  - Reference:
      - api.md
      - methods.md
      - model-format.md
      - benchmarks.md
      - troubleshooting.md
      - architecture.md
not_in_nav: benchmarks/*
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - tables
  - pymdownx.superfences
  - pymdownx.highlight: { noclasses: true }
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            # The estimators' docstrings are completed on import.
            force_inspection: true
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            members: false

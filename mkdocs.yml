site_name: Tegmentum
site_description: Reinforcement learning by spiking neurons
use_directory_urls: false # so that the site opens from disk
exclude_docs: |
  *.py
  *.jsonl
  __pycache__/
hooks: [docs/parameters.py]

theme:
  name: mkdocs

markdown_extensions:
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

nav:
  - index.md
  - install.md
  - tutorial.md
  - How to: [tasks.md, corridor.md, lesions.md, rewiring.md, clusters.md, bold.md]
  - Your own data: [fit.md, replay.md, compare.md]
  - The science: [model.md, parameters.md, metalearning.md, validation.md, scorecard.md, gallery.md, fits.md]
  - Reference: [cli.md, api.md, recording.md, speed.md]
  - contributing.md

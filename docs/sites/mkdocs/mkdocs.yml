site_name: Cluster FAQ
theme:
  name: mkdocs
  highlightjs: false
use_directory_urls: false
hooks:
  - check_scenarios.py
extra_javascript:
  - path: slurmscope/embed/slurm-scope.js
    type: module

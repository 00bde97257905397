title: soundscene
author: the soundscene developers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", .venv/**, _build, notebooks, runs, src, tests, "**.ipynb_checkpoints"]

# papermill executes the chapters and nbval checks them; the book only renders their outputs.
execute:
  execute_notebooks: "off"

bibtex_bibfiles: [book/references.bib]

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, substitution]

html:
  use_multitoc_numbering: false

launch_buttons:
  notebook_interface: ""
  binderhub_url: ""

sphinx:
  extra_extensions:
    - sphinx-mathjax-offline
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - soundscene.running.pages
    - soundscene.running.typography
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_reference_style: author_year
    default_role: code
    html_css_files: [book.css]
    html_static_path: [book/_static]
    html_theme_options:
      navbar_persistent: []
      use_download_button: true
    myst_heading_anchors: 3
    napoleon_attr_annotations: false
    napoleon_use_ivar: true
    napoleon_use_param: false
    napoleon_use_rtype: false
    nb_merge_streams: true

site_name: Locks
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer]
markdown_extensions:
  - admonition
  - def_list
  - footnotes
  - toc: {permalink: true}
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.caret
  - pymdownx.details
  - pymdownx.highlight: {pygments_lang_class: true, line_spans: __span, anchor_linenums: true}
  - pymdownx.superfences
  - pymdownx.tabbed: {alternate_style: true}
extra_javascript: [/npm/mathjax3/es5/tex-mml-chtml.js]

project = "Locks"
extensions = ["sphinx_design", "sphinx_copybutton"]
mathjax_path = "/npm/mathjax3/es5/tex-mml-chtml.js"

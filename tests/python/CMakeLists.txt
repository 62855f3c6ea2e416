coopref_pytest(python)

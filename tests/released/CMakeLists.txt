coopref_pytest(released)

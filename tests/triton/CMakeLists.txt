coopref_pytest(triton)

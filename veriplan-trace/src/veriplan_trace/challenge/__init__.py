"""`veriplan challenge`: would the linked tests notice if their requirement broke?"""

# Which tests check which requirements. `veriplan link` edits this file; so may you.
version: 1
links:

  - requirement: auth::Log in
    wording: [5b9267e608a7]
    tests:
      - test_auth.py::test_log_in

  - requirement: auth::Log in
    by: agent
    rejected:
      - test_auth.py::test_log_out

  - requirement: auth::Log out
    scenario: Usual
    wording: [1555e55680e7]
    manual: It needs a second device.

name: veriplan
description: Check an OpenSpec plan, or audit the work by its tests or its sealed checks
branding:
  icon: check-circle
  color: green

inputs:
  command:
    description: "`check` annotates the plan; `audit` runs the tests, or the plan's sealed checks"
    default: check
  target:
    description: A change's name or folder, or a project's (default is the active changes; a sealed audit takes one)
    default: ""
  working-directory:
    description: Where to run
    default: .
  profile:
    description: For `check`, one of strict, moderate and lax (default is the project's)
    default: ""
  expect-seal:
    description: For `audit`, the digest of the seal that you approved. An empty value fails the step.
    default: none
  since:
    description: For `audit`, use no seal, and judge the work since this commit. An empty value fails the step.
    default: none
  python:
    description: The interpreter to install with, 3.10 or later
    default: python3

runs:
  using: composite
  steps:
    - id: install
      name: Install veriplan
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        venv=$(mktemp -d "$RUNNER_TEMP/veriplan.XXXXXX")
        "$PYTHON" -I -m venv "$venv"
        bin=$venv/bin
        [[ -d $bin ]] || bin=$venv/Scripts
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "veriplan=$bin/veriplan" >> "$GITHUB_OUTPUT"

    - name: Run veriplan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env: # The plan's checks inherit these, so their names must not be ones that tools read.
        INPUT_VERIPLAN: ${{ steps.install.outputs.veriplan }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_EXPECT_SEAL: ${{ inputs.expect-seal }}
        INPUT_SINCE: ${{ inputs.since }}
      run: |
        refuse() { echo "::error title=veriplan::$1"; exit 2; }
        [[ -n $INPUT_EXPECT_SEAL ]] || refuse "expect-seal is empty; set its variable, or leave the input out"
        [[ -n $INPUT_SINCE ]] || refuse "since is empty; give a commit, or leave the input out"
        case $INPUT_COMMAND in
          check)
            [[ $INPUT_EXPECT_SEAL == none ]] || refuse "expect-seal needs command: audit"
            [[ $INPUT_SINCE == none ]] || refuse "since needs command: audit"
            arguments=(check --format github)
            case $INPUT_PROFILE in
              strict | moderate | lax) arguments+=("--$INPUT_PROFILE") ;;
              ?*) refuse "profile must be strict, moderate or lax" ;;
            esac
            ;;
          audit)
            [[ -z $INPUT_PROFILE ]] || refuse "profile needs command: check"
            arguments=(audit)
            if [[ $INPUT_SINCE != none ]]; then
              [[ $INPUT_EXPECT_SEAL == none ]] || refuse "give since or expect-seal, and not both"
              arguments+=("--since=$INPUT_SINCE")
            elif [[ $INPUT_EXPECT_SEAL != none ]]; then
              arguments+=("--expect-seal=$INPUT_EXPECT_SEAL")
            else
              echo "::warning title=veriplan::expect-seal is not given, so any seal is accepted"
            fi
            ;;
          *) refuse "command must be check or audit" ;;
        esac
        [[ -z $INPUT_TARGET ]] || arguments+=(-- "$INPUT_TARGET")
        "$INPUT_VERIPLAN" "${arguments[@]}"

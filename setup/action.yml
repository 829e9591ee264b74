name: Set up diffbot
description: Put the diffbot command on the PATH, for diffbot list and diffbot post.

inputs:
  github-token:
    description: The token that downloads the release, if the action's repository is private.
    default: ${{ github.token }}

# The first four steps are those of ../action.yml. A composite action cannot use another from its own ref.
runs:
  using: composite
  steps:
    - id: download
      name: Download diffbot
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/download.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
    - id: cache
      name: Look for an earlier build
      if: steps.download.outputs.build-key != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.download.outputs.dir }}
        key: ${{ steps.download.outputs.build-key }}
    - name: Build diffbot
      if: steps.download.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/build.sh"
      env:
        DIFFBOT_DIR: ${{ steps.download.outputs.dir }}
    - name: Keep the build
      if: steps.download.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.download.outputs.dir }}
        key: ${{ steps.download.outputs.build-key }}
    - name: Add diffbot to the PATH
      shell: bash
      run: echo "$DIFFBOT_DIR" >>"$GITHUB_PATH"
      env:
        DIFFBOT_DIR: ${{ steps.download.outputs.dir }}

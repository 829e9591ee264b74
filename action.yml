name: diffbot
description: Tell a pull request's reviewer what merging will do to a Kubernetes cluster.
branding:
  icon: git-pull-request
  color: blue

inputs:
  paths:
    description: Kustomizations, folders or files to compare, one a line. By default, the roots that the change affects.
  mode:
    description: sandbox, live or mirror. By default live if kubeconfig or context is given, and otherwise sandbox.
  kubeconfig:
    description: The path of a kubeconfig, or its content.
  context:
    description: The kubeconfig's context to use.
  kube-version:
    description: The Kubernetes version that the sandbox emulates, such as "1.35".
  force:
    description: Whether the deployer recreates objects whose immutable fields change.
    default: "false"
  crds:
    description: Files or folders with more CRDs for the sandbox, one a line.
  schema-catalog:
    description: The URL of a catalog with GROUP/kind_VERSION.json, for kinds that have no CRD.
  render-charts:
    description: Whether a Helm release is shown as the objects that its chart renders.
    default: "true"
  enable-helm:
    description: Render a kustomization's helmCharts even if render-charts is false.
    default: "false"
  remote-bases:
    description: Whether remote bases, charts and other sources may be fetched.
    default: "true"
  check-images:
    description: Whether the registry is asked if each new image exists.
    default: "true"
  fail-on:
    description: What fails the step. Use any, none, or a list of outcomes, actions, notes and warnings, such as fails,risky,unchecked.
    default: fails,data-loss,unchecked
  labels:
    description: Keep one label with the outcome, such as diffbot:routine, on the pull request.
    default: "false"
  recreate-view:
    description: Show only what changes in a recreated object (compact), or all of it (full).
    default: compact
  comment-id:
    description: Gives each of several jobs a comment of its own.
    default: default
  github-token:
    description: The token that comments. It needs write permission for pull requests.
    default: ${{ github.token }}
  dry-run:
    description: Print the comment and do not post it.
    default: "false"

outputs:
  outcome:
    description: fails, risky, unchecked, changes, routine or none.
    value: ${{ steps.diffbot.outputs.outcome }}
  changed:
    description: false if nothing changes, and otherwise true, also when the run failed or has a warning.
    value: ${{ steps.diffbot.outputs.changed }}
  creates:
    description: The number of objects to create.
    value: ${{ steps.diffbot.outputs.creates }}
  updates:
    description: The number of objects to update or rename.
    value: ${{ steps.diffbot.outputs.updates }}
  recreates:
    description: The number of objects to delete and create again.
    value: ${{ steps.diffbot.outputs.recreates }}
  deletes:
    description: The number of objects to delete.
    value: ${{ steps.diffbot.outputs.deletes }}
  rejected:
    description: The number of objects that the server refuses.
    value: ${{ steps.diffbot.outputs.rejected }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.diffbot.outputs.report }}
  html-report:
    description: The path of the report as one HTML page.
    value: ${{ steps.diffbot.outputs.html-report }}
  comment-url:
    description: The address of the comment, if there is one.
    value: ${{ steps.diffbot.outputs.comment-url }}

runs:
  using: composite
  steps:
    - id: download
      name: Download diffbot
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/setup/download.sh"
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
      run: bash "$GITHUB_ACTION_PATH/setup/build.sh"
      env:
        DIFFBOT_DIR: ${{ steps.download.outputs.dir }}
    - name: Keep the build
      if: steps.download.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.download.outputs.dir }}
        key: ${{ steps.download.outputs.build-key }}
    - id: downloads
      name: Restore charts and remote bases
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.download.outputs.cache-dir }}
        key: ${{ steps.download.outputs.cache-prefix }}
        restore-keys: ${{ steps.download.outputs.cache-prefix }}
    - id: diffbot
      name: Run diffbot
      shell: bash
      run: exec "$DIFFBOT_DIR/diffbot" ci
      env:
        DIFFBOT_DIR: ${{ steps.download.outputs.dir }}
        DIFFBOT_UPLOADS_PAGE: "true"
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_KUBECONFIG: ${{ inputs.kubeconfig }}
        INPUT_CONTEXT: ${{ inputs.context }}
        INPUT_KUBE-VERSION: ${{ inputs.kube-version }}
        INPUT_FORCE: ${{ inputs.force }}
        INPUT_CRDS: ${{ inputs.crds }}
        INPUT_SCHEMA-CATALOG: ${{ inputs.schema-catalog }}
        INPUT_RENDER-CHARTS: ${{ inputs.render-charts }}
        INPUT_ENABLE-HELM: ${{ inputs.enable-helm }}
        INPUT_REMOTE-BASES: ${{ inputs.remote-bases }}
        INPUT_CHECK-IMAGES: ${{ inputs.check-images }}
        INPUT_FAIL-ON: ${{ inputs.fail-on }}
        INPUT_LABELS: ${{ inputs.labels }}
        INPUT_RECREATE-VIEW: ${{ inputs.recreate-view }}
        INPUT_COMMENT-ID: ${{ inputs.comment-id }}
        INPUT_GITHUB-TOKEN: ${{ inputs.github-token }}
        INPUT_DRY-RUN: ${{ inputs.dry-run }}
    # diffbot names no artifact on a server that cannot take it. A full quota must not decide the check.
    - name: Keep the HTML page
      if: ${{ !cancelled() && steps.diffbot.outputs.artifact != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        path: ${{ steps.diffbot.outputs.artifact }}
        archive: false
    # Other events may read a fork's change, and would save to the cache of the default branch.
    - id: downloaded
      name: Look for new downloads
      if: ${{ !cancelled() && (github.event_name == 'pull_request' || github.event_name == 'push') }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/setup/cache-key.sh"
      env:
        CACHE_DIR: ${{ steps.download.outputs.cache-dir }}
        CACHE_PREFIX: ${{ steps.download.outputs.cache-prefix }}
        RESTORED_KEY: ${{ steps.downloads.outputs.cache-matched-key }}
    - name: Keep charts and remote bases
      if: ${{ !cancelled() && steps.downloaded.outputs.key != '' }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.download.outputs.cache-dir }}
        key: ${{ steps.downloaded.outputs.key }}

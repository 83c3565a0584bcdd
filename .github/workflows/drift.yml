# Fails when the cloud or the host differs from what the last `up` has left. docs/pull-requests.md has the set-up.
name: Drift

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions: {}

env:
  STACK: ${{ vars.STACK || 'prod' }}
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
  PULUMI_PARALLEL: 32

jobs:
  drift:
    if: vars.PULUMI_BACKEND_URL != ''
    runs-on: ${{ vars.STACK_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 30
    environment: drift
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          package-manager-cache: false
      - uses: pulumi/actions@v7
        with:
          pulumi-version: 3.248.0
      - run: npm ci
      - name: Install the client that finds rules added by hand
        run: command -v openstack || pipx install python-openstackclient
      - name: Write clouds.yaml
        env:
          CLOUDS_YAML: ${{ secrets.CLOUDS_YAML }}
        run: |
          (umask 077 && printenv CLOUDS_YAML >"$RUNNER_TEMP/clouds.yaml")
          echo "OS_CLIENT_CONFIG_FILE=$RUNNER_TEMP/clouds.yaml" >>"$GITHUB_ENV"
      - name: Look for changes by hand
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
        run: npm run --silent preview -- "$STACK" --fail-on drift -- --refresh >>"$GITHUB_STEP_SUMMARY"

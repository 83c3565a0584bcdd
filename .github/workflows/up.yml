# Brings the stack up to date with main. docs/pull-requests.md has the set-up.
name: Up

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

# One run at a time, and none is cut short for a newer one.
concurrency:
  group: up
  cancel-in-progress: false

env:
  STACK: ${{ vars.STACK || 'prod' }}
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
  PULUMI_PARALLEL: 32

jobs:
  up:
    if: vars.PULUMI_BACKEND_URL != '' && github.ref == 'refs/heads/main'
    runs-on: ${{ vars.STACK_RUNNER || 'ubuntu-latest' }}
    environment: production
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
      - name: Write clouds.yaml
        env:
          CLOUDS_YAML: ${{ secrets.CLOUDS_YAML }}
        run: |
          (umask 077 && printenv CLOUDS_YAML >"$RUNNER_TEMP/clouds.yaml")
          echo "OS_CLIENT_CONFIG_FILE=$RUNNER_TEMP/clouds.yaml" >>"$GITHUB_ENV"
      - name: Up
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
        # It refreshes and previews first, and changes nothing if a guard or a policy refuses.
        run: pulumi up --stack "$STACK" --yes --policy-pack policy --suppress-outputs

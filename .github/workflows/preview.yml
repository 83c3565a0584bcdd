# Previews each pull request, and keeps the result as one comment. docs/pull-requests.md has the set-up.
name: Preview

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions: {}

concurrency:
  group: preview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  STACK: ${{ vars.STACK || 'prod' }}
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
  PULUMI_PARALLEL: 32

jobs:
  # This runs the branch's code with the stack's secrets, so it waits for the environment's reviewers.
  preview:
    if: vars.PULUMI_BACKEND_URL != '' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ${{ vars.STACK_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 60
    environment: preview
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
      - name: Preview, and check the policies
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          MEANT: ${{ contains(github.event.pull_request.labels.*.name, 'destructive') }}
        run: |
          limit=(--fail-on destructive)
          if [[ $MEANT == true ]]; then limit=(); fi
          status=0
          npm run --silent preview -- "$STACK" "${limit[@]}" >preview.md || status=$?
          cat preview.md >>"$GITHUB_STEP_SUMMARY"
          if ((status != 1)) && ! pulumi preview --stack "$STACK" --policy-pack policy --suppress-outputs; then
            printf '\n**The policy check failed.** The log of the run says why.\n' >>preview.md
            status=1
          fi
          exit "$status"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: preview
          path: preview.md
          retention-days: 1
          overwrite: true

  # The check to require. GitHub counts a skipped job as passed, and a fork's preview is skipped.
  verdict:
    needs: preview
    if: ${{ always() && vars.PULUMI_BACKEND_URL != '' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - name: Require a preview that passed
        env:
          RESULT: ${{ needs.preview.result }}
        run: |
          if [[ $RESULT == skipped ]]; then echo "A fork gets no preview. Push the change to a branch."; fi
          [[ $RESULT == success ]]

  # A job of its own, so that the branch's code never holds a token that can write.
  comment:
    needs: preview
    if: ${{ !cancelled() && needs.preview.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v7
        continue-on-error: true
        with:
          name: preview
      - name: Write or update the comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          export MARK="<!-- kube-foundation preview of $STACK -->"
          # An earlier commit's verdict must not stay up.
          [[ -s preview.md ]] || echo "## ⛔ The preview did not run" >preview.md
          run="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          printf '%s\n%s\n\nOf %s, in [this run](%s).\n' "$MARK" "$(<preview.md)" "$COMMIT" "$run" >comment.md

          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id'
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours")
          if [[ -n $ids ]]; then
            gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field body=@comment.md
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field body=@comment.md
          fi

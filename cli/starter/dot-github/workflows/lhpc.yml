# Checks each pull request, and comments with what it will do to the data in prod.
name: lhpc
on: pull_request

# Set these to the `owner/name` that contains lhpc, and to a tag or commit of it. They are written here because a pull
# request from a fork gets no repository variables. If that repository is private, also set the secret LHPC_TOKEN to a
# token that can read it; a fork gets no secrets either.
env:
  LHPC_REPOSITORY: ""
  LHPC_REF: ""

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: lhpc-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - if: env.LHPC_REPOSITORY == ''
        run: echo "::error::Set LHPC_REPOSITORY in .github/workflows/lhpc.yml." && exit 1
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.LHPC_REPOSITORY }}
          ref: ${{ env.LHPC_REF }}
          token: ${{ secrets.LHPC_TOKEN || github.token }}
          path: .lhpc/action
          persist-credentials: false
      - uses: ./.lhpc/action
        with:
          env: prod
          fail-on: refresh

# A tag vX.Y.Z publishes the binaries, the images and the chart. CONTRIBUTING.md has the settings that it needs.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
env:
  REGISTRY: ${{ vars.REGISTRY }}
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: The tag is the version, and a registry is set
        run: |
          test -n "$REGISTRY"
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep -Fx "appVersion: ${GITHUB_REF_NAME#v}" charts/remit/Chart.yaml
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked cargo-deny --version 0.19.0 && cargo deny --locked check
      - name: Each crate builds from its package alone
        run: cargo package --locked --workspace --exclude remit-tests

  binary:
    needs: check
    strategy:
      matrix:
        machine: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.machine }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: .ci/package binary release
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.machine }}
          path: release

  images:
    needs: check
    strategy:
      matrix:
        include:
          - {machine: ubuntu-24.04, arch: amd64}
          - {machine: ubuntu-24.04-arm, arch: arm64}
    runs-on: ${{ matrix.machine }}
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v5
      - name: Build
        run: |
          tag=${GITHUB_REF_NAME#v}-$ARCH
          docker build --tag "$REGISTRY/remit-operator:$tag" .
          for target in runner codex gemini; do
            docker build --tag "$REGISTRY/remit-$target:$tag" --file runner-image/Dockerfile --target "$target" .
          done
      - name: Push
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN }}
        run: |
          docker login "${REGISTRY%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_TOKEN"
          for name in operator runner codex gemini; do docker push "$REGISTRY/remit-$name:${GITHUB_REF_NAME#v}-$ARCH"; done

  publish:
    needs: [binary, images]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with: {pattern: binary-*, merge-multiple: true, path: release}
      - name: Package
        run: |
          .ci/package chart release "$REGISTRY"
          .ci/package krew release "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          cd release && sha256sum -- * >../SHA256SUMS && mv ../SHA256SUMS .
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN }}
        run: |
          version=${GITHUB_REF_NAME#v}
          docker login "${REGISTRY%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_TOKEN"
          helm registry login "${REGISTRY%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_TOKEN"
          for name in operator runner codex gemini; do
            image=$REGISTRY/remit-$name:$version
            docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          done
          helm push "release/remit-$version.tgz" "oci://$REGISTRY/charts"
          gh release create "$GITHUB_REF_NAME" release/* --verify-tag --generate-notes

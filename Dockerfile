# The operator: docker build --tag remit-operator .
ARG RUST_IMAGE=rust:1.95-trixie

# To use a binary built elsewhere, replace this stage: --build-context build=FOLDER
FROM ${RUST_IMAGE} AS build
WORKDIR /src
COPY . .
# The explicit target keeps crt-static away from procedural macros, which cannot be static.
RUN --mount=type=cache,id=remit-registry,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,id=remit-target,target=/src/target,sharing=locked \
    target="$(rustc --print host-tuple)" \
    && RUSTFLAGS="-C target-feature=+crt-static -C link-arg=-Wl,-z,pack-relative-relocs" \
       cargo build --release --locked --target "$target" --workspace --bin remit-operator \
    && install -D "target/$target/release/remit-operator" /out/remit-operator

FROM scratch
LABEL org.opencontainers.image.title="remit-operator" \
      org.opencontainers.image.description="Remit's Kubernetes operator" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /out/remit-operator /remit-operator
USER 65532:65532
ENTRYPOINT ["/remit-operator"]

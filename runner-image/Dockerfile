# The images for attempts. From the repository's root:
#   docker build --file runner-image/Dockerfile --tag remit-runner .
#   docker build --file runner-image/Dockerfile --target codex --tag remit-codex .
#   docker build --file runner-image/Dockerfile --target gemini --tag remit-gemini .
ARG RUST_IMAGE=rust:1.95-trixie
ARG NODE_IMAGE=node:22-trixie
ARG BASE_IMAGE=debian:trixie-slim

# To use a binary built elsewhere, replace this stage: --build-context build=FOLDER
FROM ${RUST_IMAGE} AS build
WORKDIR /src
COPY . .
# The explicit target keeps crt-static away from procedural macros, which cannot be static.
RUN --mount=type=cache,id=remit-registry,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,id=remit-target,target=/src/target,sharing=locked \
    target="$(rustc --print host-tuple)" \
    && RUSTFLAGS="-C target-feature=+crt-static -C link-arg=-Wl,-z,pack-relative-relocs" \
       cargo build --release --locked --target "$target" --workspace --bin remit-runner \
    && install -D "target/$target/release/remit-runner" /out/remit-runner

FROM ${NODE_IMAGE} AS packages
COPY runner-image/install-agent /
RUN /install-agent codex /codex && /install-agent gemini /gemini

FROM ${BASE_IMAGE} AS base
# git looks the user up by id, so it needs a name and a home.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates git \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 remit \
    && useradd --uid 65532 --gid 65532 --create-home --no-log-init remit
USER 65532:65532
WORKDIR /home/remit

# An agent's image holds no runner: the operator injects its own.
FROM base AS codex
LABEL org.opencontainers.image.title="remit-codex" \
      org.opencontainers.image.description="OpenAI's Codex CLI, for Remit's workers of type codex"
COPY --from=packages /codex /usr/local

FROM base AS gemini
LABEL org.opencontainers.image.title="remit-gemini" \
      org.opencontainers.image.description="Google's Gemini CLI, for Remit's workers of type acp"
USER 0
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends nodejs ripgrep \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*
USER 65532:65532
COPY --from=packages /gemini /usr/local

# Last, so that it is the default target.
FROM base AS runner
LABEL org.opencontainers.image.title="remit-runner" \
      org.opencontainers.image.description="Runs one attempt of a Remit node" \
      org.opencontainers.image.licenses="Apache-2.0"
# Static, so that it also runs when copied into another image.
COPY --from=build /out/remit-runner /usr/local/bin/remit-runner
ENTRYPOINT ["/usr/local/bin/remit-runner"]

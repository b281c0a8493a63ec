# From the repository's root:
#   docker build -f ascend-sched/deploy/Dockerfile -t ascend-sched:0.1.0 .
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked -p ascend-sched --features kube

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/ascend-sched /usr/local/bin/ascend-sched
USER 65532
ENTRYPOINT ["/usr/local/bin/ascend-sched"]

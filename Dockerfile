# One image for the sampler, the recommender and the relay. See docs/operating.md.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY .ci/install-packages .ci/
COPY .ci/packages/build .ci/packages/deb .ci/packages/
RUN .ci/install-packages build deb
COPY . .
RUN make -j"$(nproc)" build/depends

FROM ${BASE}
COPY --from=build /source/build/depends /usr/share/blindpick/depends
RUN apt-get update -qq \
    && apt-get satisfy -qq -y --no-install-recommends "$(cat /usr/share/blindpick/depends)" \
        ca-certificates \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/* \
    && useradd --uid 10001 --home-dir /data --shell /usr/sbin/nologin blindpick \
    && install -d -o blindpick -g blindpick -m 700 /data /relay/sampler /relay/recommender
COPY --from=build /source/build/bin/ /usr/local/bin/
COPY server/packaging/container-start /usr/local/bin/
COPY LICENSE /usr/share/blindpick/

USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8401 8402
HEALTHCHECK --interval=15s --timeout=10s --start-period=10s \
    CMD blindpick health http://127.0.0.1:8401 || blindpick health http://127.0.0.1:8402
ENTRYPOINT ["container-start"]
CMD ["sampler"]

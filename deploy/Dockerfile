# From the top of the repository: docker build -f deploy/Dockerfile -t bucketsink .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build && mkdir -p /image/tmp && chmod 1777 /image/tmp \
    && echo 'bucketsink:x:65532:65532::/tmp:/sbin/nologin' >/passwd

# The binary is static and embeds the time zones. It needs only roots for TLS, a user name, and /tmp for `demo`.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /passwd /etc/passwd
COPY --from=build /image/ /
COPY --from=build /src/bin/bucketsink /usr/local/bin/
USER 65532:65532
ENV BUCKETSINK_CONFIG=/etc/bucketsink/config.toml
ENTRYPOINT ["/usr/local/bin/bucketsink"]
CMD ["run"]

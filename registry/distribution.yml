# A plain registry for a site with no Harbor: docker-registry serve distribution.yml
version: 0.1
log: {level: warn}
storage:
  filesystem: {rootdirectory: /var/lib/docker-registry}
http:
  addr: ":443"
  tls:
    certificate: /etc/docker/registry/tls.crt
    key: /etc/docker/registry/tls.key
auth:
  htpasswd: {realm: registry, path: /etc/docker/registry/htpasswd}  # htpasswd -B

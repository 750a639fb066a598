# Merge into the spec of KubeKey's Cluster.
spec:
  registry:
    privateRegistry: {{prefix}}
    namespaceOverride: {{namespace}}
    insecureRegistries: [{{host}}]{{?plain_http}}
    auths:{{?auths}}
      {{host}}:{{?auths}}
        username: {{username}}
        password: ""  # fill it in{{?username}}
        plainHTTP: true{{?plain_http}}
        certsPath: {{certs}}  # put the CA there as ca.crt

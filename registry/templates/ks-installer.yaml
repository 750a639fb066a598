# Merge into the spec of KubeSphere 3's ClusterConfiguration. KubeKey edits these lines but never adds them.
spec:
  local_registry: {{prefix}}
  namespace_override: {{namespace}}
  zone: ""

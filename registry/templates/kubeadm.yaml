apiVersion: {{api}}
kind: ClusterConfiguration
kubernetesVersion: {{kube_tag}}
imageRepository: {{kube}}
dns:{{?dns}}
  imageRepository: {{dns}}
  imageTag: {{dns_tag}}
etcd:{{?etcd}}
  local:{{?etcd}}
    imageRepository: {{etcd}}
    imageTag: {{etcd_tag}}

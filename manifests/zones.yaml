# Where --zone fetches from. Sources: KubeKey v3.1.12 under KKZONE=cn; KubeSphere's offline installation guide.
# An image that the user names is not in these mirrors and keeps its own source.
format: 1

zones:
  - {zone: cn, consumer: kubekey kubekey-kubesphere hybridnet ks-installer, from: "registry.cn-beijing.aliyuncs.com/kubesphereio/{name}"}
  - {zone: cn, consumer: ks-core, from: "swr.cn-southwest-2.myhuaweicloud.com/ks/{repository}"}
  - {zone: cn, chart: "https://charts.kubesphere.io/", from: "https://charts.kubesphere.com.cn/"}
  - {zone: cn, file: kubeadm kubelet kubectl, from: "https://kubernetes-release.pek3b.qingstor.com/release/{version}/bin/linux/{arch}/{file}"}
  # The bare binary, not the tarball.
  - {zone: cn, file: helm, from: "https://kubernetes-helm.pek3b.qingstor.com/linux-{arch}/{version}/helm"}
  - {zone: cn, file: kubecni, from: "https://containernetworking.pek3b.qingstor.com/plugins/releases/download/{version}/{file}"}
  - {zone: cn, file: crictl, from: "https://kubernetes-release.pek3b.qingstor.com/cri-tools/releases/download/{version}/{file}"}
  - {zone: cn, file: etcd, from: "https://kubernetes-release.pek3b.qingstor.com/etcd/release/download/{version}/{file}"}
  - {zone: cn, file: docker, from: "https://mirrors.aliyun.com/docker-ce/{path}"}
  - {zone: cn, file: cri-dockerd, from: "https://kubernetes-release.pek3b.qingstor.com/cri-dockerd/releases/download/v{version}/{file}"}
  - {zone: cn, file: containerd runc calicoctl compose, from: "https://kubernetes-release.pek3b.qingstor.com/{path}"}
  - {zone: cn, file: registry, from: "https://kubernetes-release.pek3b.qingstor.com/registry/{version}/{file}"}
  - {zone: cn, file: harbor, from: "https://kubernetes-release.pek3b.qingstor.com/harbor/releases/download/{version}/{file}"}
  - {zone: cn, file: kk, from: "https://kubernetes.pek3b.qingstor.com/kubekey/releases/download/{version}/{file}"}

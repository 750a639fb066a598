# What KubeKey v1 to v3 pulls and installs. Source: kubesphere/kubekey at each release in releases.tsv.
# docs/catalog.md explains the format.
format: 1
when: {kubekey: "<4"}

features:
  - {id: haproxy, about: "the internal load balancer haproxy"}
  - {id: kube-vip, about: "the internal load balancer kube-vip; KubeKey v2.3 and later"}
  - {id: etcd-kubeadm, about: "etcd as a pod under kubeadm"}
  - {id: typha, about: "Calico's Typha, which KubeKey deploys on over 50 nodes; needs calico"}
  - {id: multus, about: "Multus beside the network plugin"}
  - {id: dpdk, about: "Kube-OVN's DPDK image; needs kubeovn"}
  - {id: local-storage, about: "OpenEBS LocalPV, for kk --with-local-storage"}
  - {id: kata, about: "Kata Containers; needs containerd or crio"}
  - {id: nfd, about: "Node Feature Discovery"}
  - {id: registry, about: "the installer of a plain registry, for kk init registry"}
  - {id: harbor, about: "the Harbor installer with Docker and Compose, for kk init registry"}
  - {id: kk, about: "KubeKey's own release archive"}
  - {id: no-kube-proxy, about: "leave kube-proxy out"}
  - {id: no-nodelocaldns, about: "leave NodeLocal DNSCache out"}

# The first rule that holds gives a variable its value.
variables:
  - {name: known_cni, value: calico flannel cilium kubeovn hybridnet none}
  - {name: default_cni, value: calico}
  - {name: known_runtime, value: docker containerd crio isula}
  - {name: default_runtime, value: containerd, when: {k8s: ">=1.24"}}
  - {name: default_runtime, value: docker}

  - {name: artifact_names, value: slash, when: {kubekey: ">=3.1.2"}}
  - {name: artifact_names, value: colon, when: {kubekey: ">=2.1"}}
  - {name: artifact_names, value: none}
  - {name: layout, value: flat, when: {kubekey: "<2"}}
  - {name: lacks_settings, value: namespaceOverride namespaceRewrite, when: {kubekey: "<2"}}
  - {name: lacks_settings, value: namespaceRewrite, when: {kubekey: "<3.1.8"}}

  - {name: pause, value: "3.9", when: {k8s: ">=1.26", kubekey: ">=3.1"}}
  - {name: pause, value: "3.8", when: {k8s: ">=1.25", kubekey: ">=3.0.1"}}
  - {name: pause, value: "3.7", when: {k8s: ">=1.24", kubekey: ">=2.1"}}
  - {name: pause, value: "3.6", when: {k8s: ">=1.23", kubekey: ">=2"}}
  - {name: pause, value: "3.5", when: {k8s: ">=1.22", kubekey: ">=1.2"}}
  - name: pause
    value: 3.4.1
    when: [{k8s: ">=1.21", kubekey: ">=1.2"}, {runtime: containerd|crio|isula, kubekey: ">=1.2"}]
  - {name: pause, value: "3.1", when: {k8s: "<1.18", runtime: docker, kubekey: "<1.2"}}
  - {name: pause, value: "3.2"}

  # KubeKey overrides kubeadm's coredns and etcd, but not its pause.
  - {name: kubeadm_pause, value: 3.10.1, when: {k8s: ">=1.34"}}
  - {name: kubeadm_pause, value: "3.10", when: {k8s: ">=1.31"}}
  - {name: kubeadm_pause, value: "3.9", when: {k8s: ">=1.26"}}
  - {name: kubeadm_pause, value: "3.8", when: {k8s: "1.25"}}
  - {name: kubeadm_pause, value: "3.7", when: {k8s: "1.24"}}
  - {name: kubeadm_pause, value: "3.6", when: {k8s: "1.23"}}
  - {name: kubeadm_pause, value: "3.5", when: {k8s: "1.22"}}
  - {name: kubeadm_pause, value: 3.4.1, when: {k8s: "1.21"}}
  - {name: kubeadm_pause, value: "3.2", when: {k8s: ">=1.18"}}
  - {name: kubeadm_pause, value: "3.1"}

  - {name: coredns, value: 1.9.3, when: {k8s: ">=1.25", kubekey: ">=3.0.1"}}
  - {name: coredns, value: 1.8.6, when: {k8s: ">=1.23", kubekey: ">=2"}}
  - name: coredns
    value: 1.8.0
    when: [{k8s: ">=1.21", kubekey: ">=1.2"}, {runtime: containerd|crio|isula, kubekey: ">=2"}]
  - {name: coredns, value: 1.6.9}

  - {name: flannel_namespace, value: flannel, when: {kubekey: ">=3.0.8"}}
  - {name: flannel_namespace, value: kubesphere}
  - {name: dpdk_version, value: "19.11"}
  - {name: uname, value: x86_64, when: {arch: amd64}}
  - {name: uname, value: aarch64, when: {arch: arm64}}
  - {name: compose_uname, value: "{uname}", when: {kubekey: ">=3.1"}}
  - {name: compose_uname, value: x86_64}

images:
  - &control-plane {id: kube-apiserver, image: "kubesphere/kube-apiserver:{k8s}", when: {k8s: "*"}, reason: "Kubernetes {k8s} control plane"}
  - {<<: *control-plane, id: kube-controller-manager, image: "kubesphere/kube-controller-manager:{k8s}"}
  - {<<: *control-plane, id: kube-scheduler, image: "kubesphere/kube-scheduler:{k8s}"}
  - id: kube-proxy
    image: "kubesphere/kube-proxy:{k8s}"
    when: [{k8s: "*", without: no-kube-proxy}, {k8s: "*", kubekey: "<2"}]
    reason: "Kubernetes {k8s} service proxy"
  - {id: pause, image: "kubesphere/pause:{pause}", when: {k8s: "*"}, reason: "KubeKey's pod sandbox"}
  - &kubeadm-pause
    id: kubeadm-pause
    image: "kubesphere/pause:{kubeadm_pause}"
    fallback: "registry.k8s.io/pause:{kubeadm_pause}"
    when: {k8s: "<1.24", runtime: docker}
    reason: "kubeadm's pod sandbox"
  # Elsewhere KubeKey sets the runtime's sandbox image, and kubeadm only warns when its own is missing.
  - {<<: *kubeadm-pause, when: {k8s: "*"}, optional: true}
  - {id: coredns, image: "coredns/coredns:{coredns}", when: {k8s: "*"}, reason: cluster DNS}
  - id: nodelocaldns
    image: "kubesphere/k8s-dns-node-cache:{nodelocaldns}"
    when: [{k8s: "*", without: no-nodelocaldns}, {k8s: "*", kubekey: "<1.2"}]
    reason: DNS cache on each node
  - id: etcd
    image: "kubesphere/etcd:{etcd}"
    when: {k8s: "*", with: etcd-kubeadm, kubekey: ">=2"}
    reason: etcd under kubeadm
  - {id: etcd, image: "kubesphere/etcd:{etcd}", when: {k8s: "*", kubekey: "<1.2"}, reason: this KubeKey always pulls it}

  - &calico {id: calico-cni, image: "calico/cni:{calico}", when: {cni: calico}, reason: network plugin calico}
  - {<<: *calico, id: calico-node, image: "calico/node:{calico}"}
  - {<<: *calico, id: calico-kube-controllers, image: "calico/kube-controllers:{calico}"}
  - {<<: *calico, id: calico-flexvol, image: "calico/pod2daemon-flexvol:{calico}"}
  - {id: typha, image: "calico/typha:{calico}", when: {cni: calico, with: typha}, reason: "calico with Typha"}
  - {id: flannel, image: "{flannel_namespace}/flannel:{flannel}", when: {cni: flannel}, reason: network plugin flannel}
  - id: flannel-cni-plugin
    image: "flannel/flannel-cni-plugin:{flannel_cni_plugin}"
    when: {cni: flannel, kubekey: ">=3.0.8"}
    reason: network plugin flannel
  - &cilium {id: cilium, image: "cilium/cilium:{cilium}", when: {cni: cilium}, reason: network plugin cilium}
  - {<<: *cilium, id: cilium-operator, image: "cilium/operator-generic:{cilium}"}
  - {id: kubeovn, image: "kubeovn/kube-ovn:{kubeovn}", when: {cni: kubeovn}, reason: network plugin kubeovn}
  - id: dpdk
    image: "kubeovn/kube-ovn-dpdk:{dpdk_version}-{kubeovn}"
    when: {cni: kubeovn, with: dpdk}
    consumer: unrewritten
    naming: prefix
    reason: kubeovn with DPDK
  - {id: hybridnet, image: "hybridnetdev/hybridnet:{hybridnet}", when: {cni: hybridnet}, consumer: hybridnet, reason: network plugin hybridnet}
  - id: multus
    image: "kubesphere/multus-cni:{multus}"
    when: {cni: calico|flannel|cilium|kubeovn|hybridnet, with: multus}
    reason: Multus

  - {id: haproxy, image: "library/haproxy:{haproxy}", when: {with: haproxy}, reason: internal load balancer}
  - {id: kube-vip, image: "plndr/kube-vip:{kube_vip}", when: {with: kube-vip}, reason: internal load balancer}
  - &storage {id: localpv, image: "openebs/provisioner-localpv:{provisioner_localpv}", when: {with: local-storage}, reason: local storage}
  - {<<: *storage, id: linux-utils, image: "openebs/linux-utils:{linux_utils}"}
  - {id: kata, image: "kubesphere/kata-deploy:stable", when: {with: kata, runtime: containerd|crio, kubekey: ">=2"}, reason: Kata Containers}
  - {id: nfd, image: "kubesphere/node-feature-discovery:v0.10.0", when: {with: nfd, kubekey: ">=2"}, reason: Node Feature Discovery}

files:
  # Releases up to v3.1.6 name storage.googleapis.com, which holds the same bytes but not the newer versions.
  - &kube
    id: kubeadm
    version: "{k8s}"
    when: {k8s: "*"}
    url: "https://dl.k8s.io/release/{version}/bin/linux/{arch}/{id}"
    checksum_url: "https://dl.k8s.io/release/{version}/bin/linux/{arch}/{id}.sha256"
    path: "kube/{version}/{arch}/{id}"
    executable: true
    reason: "Kubernetes {k8s}"
  - {<<: *kube, id: kubelet}
  - {<<: *kube, id: kubectl}
  - id: helm
    version: "{helm}"
    when: {k8s: "*"}
    url: "https://get.helm.sh/helm-{version}-linux-{arch}.tar.gz"
    member: "linux-{arch}/helm"
    path: "helm/{version}/{arch}/helm"
    executable: true
    reason: KubeKey always installs it
  - id: kubecni
    version: "{kubecni}"
    when: {k8s: "*"}
    url: "https://github.com/containernetworking/plugins/releases/download/{version}/cni-plugins-linux-{arch}-{version}.tgz"
    checksum_url: "https://github.com/containernetworking/plugins/releases/download/{version}/cni-plugins-linux-{arch}-{version}.tgz.sha256"
    path: "cni/{version}/{arch}/cni-plugins-linux-{arch}-{version}.tgz"
    reason: KubeKey always installs it
  - id: crictl
    version: "{crictl}"
    when: {k8s: "*", kubekey: ">=1.2"}
    url: "https://github.com/kubernetes-sigs/cri-tools/releases/download/{version}/crictl-{version}-linux-{arch}.tar.gz"
    checksum_url: "https://github.com/kubernetes-sigs/cri-tools/releases/download/{version}/crictl-{version}-linux-{arch}.tar.gz.sha256"
    path: "crictl/{version}/{arch}/crictl-{version}-linux-{arch}.tar.gz"
    reason: KubeKey always wants it
  - id: etcd
    version: "{etcd}"
    when: {k8s: "*"}
    url: "https://github.com/coreos/etcd/releases/download/{version}/etcd-{version}-linux-{arch}.tar.gz"
    checksum_url: "https://github.com/etcd-io/etcd/releases/download/{version}/SHA256SUMS"
    path: "etcd/{version}/{arch}/etcd-{version}-linux-{arch}.tar.gz"
    reason: KubeKey always wants it
  - &docker
    id: docker
    version: "{docker}"
    when: [{runtime: docker, kubekey: ">=2"}, {k8s: "*", kubekey: "1.2"}]
    url: "https://download.docker.com/linux/static/stable/{uname}/docker-{version}.tgz"
    path: "docker/{version}/{arch}/docker-{version}.tgz"
    reason: runtime docker
  - {<<: *docker, when: {with: harbor, kubekey: ">=2"}, host: registry, arches: amd64, reason: Harbor runs on it}
  - id: cri-dockerd
    version: "{cri_dockerd}"
    when: {runtime: docker, k8s: ">=1.24", kubekey: ">=3.1"}
    url: "https://github.com/Mirantis/cri-dockerd/releases/download/v{version}/cri-dockerd-{version}.{arch}.tgz"
    path: "cri-dockerd/{version}/{arch}/cri-dockerd-{version}.tgz"
    reason: runtime docker on Kubernetes 1.24 and later
  - id: containerd
    version: "{containerd}"
    when: {runtime: containerd, kubekey: ">=2.1"}
    url: "https://github.com/containerd/containerd/releases/download/v{version}/containerd-{version}-linux-{arch}.tar.gz"
    checksum_url: "https://github.com/containerd/containerd/releases/download/v{version}/containerd-{version}-linux-{arch}.tar.gz.sha256sum"
    path: "containerd/{version}/{arch}/containerd-{version}-linux-{arch}.tar.gz"
    reason: runtime containerd
  - id: runc
    version: "{runc}"
    when: {runtime: containerd, kubekey: ">=2.1"}
    url: "https://github.com/opencontainers/runc/releases/download/{version}/runc.{arch}"
    checksum_url: "https://github.com/opencontainers/runc/releases/download/{version}/runc.sha256sum"
    path: "runc/{version}/{arch}/runc.{arch}"
    executable: true
    reason: runtime containerd
  - id: calicoctl
    version: "{calico}"
    when: {cni: calico, kubekey: ">=3.0.8"}
    url: "https://github.com/projectcalico/calico/releases/download/{version}/calicoctl-linux-{arch}"
    checksum_url: "https://github.com/projectcalico/calico/releases/download/{version}/SHA256SUMS"
    path: "cni/{version}/{arch}/calicoctl"
    executable: true
    reason: network plugin calico

  - id: registry
    version: "{registry}"
    when: {with: registry}
    host: registry
    url: "https://github.com/kubesphere/kubekey/releases/download/v2.0.0-alpha.1/registry-{version}-linux-{arch}.tar.gz"
    path: "registry/registry/{version}/{arch}/registry-{version}-linux-{arch}.tar.gz"
    reason: kk init registry
  # The URL has no architecture in it, so KubeKey's one arm64 checksum cannot be this file's.
  - id: harbor
    version: "{harbor}"
    when: {with: harbor}
    host: registry
    arches: amd64
    url: "https://github.com/goharbor/harbor/releases/download/{version}/harbor-offline-installer-{version}.tgz"
    path: "registry/harbor/{version}/{arch}/harbor-offline-installer-{version}.tgz"
    reason: kk init registry, with Harbor
  - id: compose
    version: "{compose}"
    when: {with: harbor}
    host: registry
    arches: amd64
    url: "https://github.com/docker/compose/releases/download/{version}/docker-compose-linux-{compose_uname}"
    path: "registry/compose/{version}/{arch}/docker-compose-linux-{compose_uname}"
    executable: true
    reason: Harbor runs on it
  - id: kk
    version: "{kubekey}"
    when: {with: kk}
    checksum: none
    url: "https://github.com/kubesphere/kubekey/releases/download/{version}/kubekey-{version}-linux-{arch}.tar.gz"
    path: "kk/{version}/{arch}/kubekey-{version}-linux-{arch}.tar.gz"
    reason: KubeKey itself

  # The systems that each release's own workflow builds an ISO for.
  - &iso
    id: iso-ubuntu-22.04
    os: ubuntu
    os_version: "22.04"
    asset: ubuntu-22.04-debs
    when: {with: iso-ubuntu-22.04, kubekey: ">=2.2"}
    version: "{kubekey}"
    url: "https://github.com/kubesphere/kubekey/releases/download/{version}/{asset}-{arch}.iso"
    checksum: upstream
    checksum_url: "https://github.com/kubesphere/kubekey/releases/download/{version}/{asset}.iso.sha256sum.txt"
    path: "repository/{arch}/{os}/{os_version}/{os}-{os_version}-{arch}.iso"
    reason: OS packages, for kk --with-packages
  - {<<: *iso, id: iso-ubuntu-20.04, os_version: "20.04", asset: ubuntu-20.04-debs, when: {with: iso-ubuntu-20.04, kubekey: ">=2.2"}}
  - {<<: *iso, id: iso-ubuntu-18.04, os_version: "18.04", asset: ubuntu-18.04-debs, when: {with: iso-ubuntu-18.04, kubekey: ">=2.2"}}
  - {<<: *iso, id: iso-ubuntu-16.04, os_version: "16.04", asset: ubuntu-16.04-debs, when: {with: iso-ubuntu-16.04, kubekey: "2.2 - 3.0"}}
  - {<<: *iso, id: iso-debian-12, os: debian, os_version: "12", asset: debian12-debs, when: {with: iso-debian-12, kubekey: ">=3.1.11"}}
  - {<<: *iso, id: iso-debian-11, os: debian, os_version: "11", asset: debian11-debs, when: {with: iso-debian-11, kubekey: ">=3.0.13"}}
  - {<<: *iso, id: iso-debian-10, os: debian, os_version: "10", asset: debian10-debs, when: {with: iso-debian-10, kubekey: ">=2.2"}}
  - {<<: *iso, id: iso-debian-9, os: debian, os_version: "9", asset: debian9-debs, when: {with: iso-debian-9, kubekey: "2.2 - 2.3"}}
  - {<<: *iso, id: iso-centos-7, os: centos, os_version: "7", asset: centos7-rpms, when: {with: iso-centos-7, kubekey: "2.2 - 3.1.6"}}
  - {<<: *iso, id: iso-almalinux-9.0, os: almalinux, os_version: "9.0", asset: almalinux-9.0-rpms, when: {with: iso-almalinux-9.0, kubekey: ">=2.3"}}

notes:
  - when: [{runtime: crio|isula}, {runtime: containerd, kubekey: "<2.1"}, {runtime: docker, kubekey: "<1.2"}]
    warn: "KubeKey {kubekey} has no offline files for {runtime}: install it on the nodes beforehand"
  - when: {runtime: docker, k8s: ">=1.24", kubekey: "<3.1"}
    warn: "KubeKey {kubekey} has no cri-dockerd, which docker needs on Kubernetes {k8s}; use containerd"
  - when: {cni: kubeovn, with: dpdk}
    warn: "KubeKey never rewrites the name of kube-ovn-dpdk: the nodes need a registry mirror for it (bundle config containerd)"

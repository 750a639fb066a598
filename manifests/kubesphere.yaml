# Which rows of kubesphere-images.tsv an installation needs, and who pulls them.
# Sources: kubesphere/ks-installer and kubesphere/kubesphere at each version; KubeSphere's offline installation guide.
format: 1
when: {kubesphere: "*"}

features:
  - {id: ha, about: "more than one control-plane node, which turns KubeSphere 3's redis on"}
  - {id: no-monitoring, about: "leave KubeSphere 3's monitoring stack out"}

# Applied from top to bottom.
implied:
  # Gateways, the node shell and init containers are pulled on demand, long after the install.
  - {when: {kubesphere: "3"}, features: core gateway utility}
  - {when: {kubesphere: "3", k8s: "*"}, features: local-storage}
  - {when: {kubesphere: "3", without: no-monitoring}, features: monitoring}
  - {when: {kubesphere: "3", with: ha}, features: redis}
  - {when: {kubesphere: "3.2", with: ha}, features: redis-ha}  # later versions have a switch for it
  - {when: {with: redis-ha}, features: redis}
  - {when: {kubesphere: "3", with: devops}, features: openldap minio}
  - {when: {kubesphere: "3", with: openpitrix}, features: minio}
  - {when: {kubesphere: "3", with: logging|events|auditing}, features: fluentbit log-store}
  - {when: {kubesphere: "3", with: servicemesh}, features: log-store}
  # The v4.1.2 chart asks for the museum's `latest`; the offline guide sets v1.1.2. Both travel.
  - {when: {kubesphere: "4"}, features: core museum museum-chart-default}

variables:
  - {name: ks_core_chart, value: 1.1.3, when: {kubesphere: 4.1.2}}
  - {name: ks_core_chart, value: 1.1.4, when: {kubesphere: 4.1.3}}
  - {name: museum_tag, value: v1.1.2, when: {kubesphere: 4.1.2}}
  - {name: museum_tag, value: v1.1.3, when: {kubesphere: 4.1.3}}
  # KubeKey's own ClusterConfiguration for these has no namespace_override line.
  - {name: template_lacks_override, value: "yes", when: {kubesphere: 3.2.0 || 3.4.1}}

# For each field, the first trait whose `match` fits the image wins.
image_traits:
  - {match: "*-amd64:*", arches: amd64}
  - {match: "*/ks-installer:*", when: {kubesphere: "3.2"}, arches: amd64}
  - {match: "*/ks-installer:*", consumer: kubekey-kubesphere}
  - {match: "nvcr.io/*", when: {kubesphere: "3"}, consumer: unrewritten, naming: prefix}
  - {match: "docker.io/library/busybox:latest", when: {kubesphere: "3"}, consumer: unrewritten, naming: prefix}
  - {match: "docker.io/library/*", when: {kubesphere: "3.2"}, naming: keep-library}
  - {match: "*", when: {kubesphere: "3"}, consumer: ks-installer}
  - {match: "swr.cn-southwest-2.myhuaweicloud.com/ks/*", consumer: ks-extension, strip: ks/}
  - match: "*"
    when: {kubesphere: "4"}
    consumer: ks-core
    naming: prefix
    hint: >-
      KubeSphere 4.1's images are reported gone from their public home; name a registry that has them with
      --mirror docker.io/kubesphere=HOST/PATH (the offline guide's is swr.cn-southwest-2.myhuaweicloud.com/ks/kubesphere)

images:
  - id: defaultbackend-arm64
    image: "mirrorgooglecontainers/defaultbackend-arm64:1.4"
    when: {kubesphere: "3", with: arch-arm64}
    arches: arm64
    consumer: ks-installer
    reason: "the arm64 twin of KubeSphere {kubesphere}'s default backend"

charts:
  - id: ks-core
    name: ks-core
    version: "{ks_core_chart}"
    when: {kubesphere: 4.1.2 || 4.1.3}
    url: "https://charts.kubesphere.io/main/ks-core-{version}.tgz"
    reason: "installs KubeSphere {kubesphere}"
    hint: >-
      the ks-core chart is reported gone from its public home; name a server that has it with
      --mirror https://charts.kubesphere.io=URL, or give a copy with --chart PATH --exclude 'https://charts.kubesphere.io/*'

notes:
  - when:
      - {kubesphere: "3.2", k8s: "<1.19 || >1.22"}
      - {kubesphere: "3.3", k8s: "<1.19 || >1.24"}
      - {kubesphere: "3.4", k8s: "<1.21 || >1.26"}
      - {kubesphere: 4.1.3, k8s: "<1.21 || >1.30"}
    warn: "Kubernetes {k8s} is outside the range that KubeSphere {kubesphere} supports (3.2: 1.19-1.22; 3.3: 1.19-1.24; 3.4: 1.21-1.26; 4.1.3: 1.21-1.30)"
  - when: {kubesphere: 4.1.2, k8s: "<1.21 || >1.30"}
    warn: "Kubernetes {k8s} is outside 1.21-1.30, the range of KubeSphere v4.1.3; that of v4.1.2 is not known"
  - when: [{kubesphere: "3", kubekey: "<1.2"}, {kubesphere: "3.3.1", kubekey: "<2.3"}, {kubesphere: "3.3.2 - 3.4", kubekey: "<3"}]
    warn: "KubeKey {kubekey} is older than KubeSphere {kubesphere} and cannot install it"
  - when: {kubesphere: "3"}
    warn: "the catalog lacks the images that KubeSphere {kubesphere} names only inside packaged charts and app-store apps"
  - when: {kubesphere: 4.1.2}
    warn: "KubeSphere's extensions come only with --with NAME, and only with the images that its offline guide lists"
  - when: {kubesphere: 4.1.3}
    warn: "the catalog has no extension images for KubeSphere v4.1.3; add the list from get-images.kubesphere.io with -f"
  - when: {kubesphere: "3", with: arch-arm64}
    warn: "defaultbackend-amd64 exists for amd64 only; for arm64 its twin defaultbackend-arm64 is included, and the default-http-backend Deployment must be pointed at it"
  - when: {kubesphere: "3.2", with: arch-arm64}
    warn: "ks-installer {kubesphere} is taken for amd64 only: it must run on an amd64 node"
  - when: {kubesphere: "3.2", without: arch-amd64}
    refuse: "ks-installer {kubesphere} exists for amd64 only; use KubeSphere v3.3.1 or later, or add an amd64 node"
  - when: {kubesphere: "3.4", with: log-store}
    warn: "ks-installer never rewrites the name of busybox:latest, which OpenSearch starts with: the nodes need a registry mirror for docker.io (bundle config containerd)"
  - when: {kubesphere: "3", with: gpu}
    warn: "ks-installer never rewrites the name of dcgm-exporter: the nodes need a registry mirror for nvcr.io (bundle config containerd)"

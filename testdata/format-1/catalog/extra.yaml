format: 1
images:
  - {id: extra, image: "team/extra:{k8s}", when: {k8s: ">=1.28"}, reason: an overlay}

  - name: {{name}}
    sources:
      chart:
        # No repo. `bundle export --format files -o kubekey` writes this file.
        path: "kubekey/charts"
        name: {{file}}

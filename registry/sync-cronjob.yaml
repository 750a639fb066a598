# Needs a ConfigMap `bundle-images` with images.txt, a Secret `bundle-login` with BUNDLE_USERNAME and
# BUNDLE_PASSWORD, and an image of your own that has the static binary at /bundle and a CA bundle.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: bundle-sync
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: 4  # the N of --shard
      parallelism: 4
      backoffLimit: 8
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: sync
              image: harbor.example.com/library/bundle:latest
              command: [/bundle]
              args:
                - sync
                - --from=/etc/bundle/images.txt
                - --registry=harbor.example.com
                - --shard=$(JOB_COMPLETION_INDEX)/4
              envFrom:
                - secretRef: {name: bundle-login}
              resources:
                limits: {memory: 256Mi}
              securityContext:
                runAsNonRoot: true
                runAsUser: 65534
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
              volumeMounts:
                - {name: images, mountPath: /etc/bundle, readOnly: true}
          volumes:
            - name: images
              configMap: {name: bundle-images}

# shellcheck shell=bash
# No provisioner runs on the node, so the default StorageClass is a pool of local volumes.

VOLUME_COUNT=300

add_volumes() {
  kubectl create -f - >/dev/null <<END
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: kubernetes.io/no-provisioner
END
  local n
  for n in $(seq "$VOLUME_COUNT"); do
    mkdir -p "$STATE/volumes/local-$n"
    cat <<END
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local-$n, labels: {pool: $NAME}}
spec:
  storageClassName: local
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce, ReadWriteMany]
  local: {path: $STATE/volumes/local-$n}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]}]}}
END
  done | kubectl create --validate=false -f - >/dev/null
}

# Wipes each volume whose claim is deleted, and returns it to the pool.
recycle_volumes() {
  local format='jsonpath={.metadata.name} {.status.phase} {.spec.claimRef.uid}{"\n"}' volume phase claim
  kubectl get pv --selector "pool=$NAME" --watch --output "$format" | while read -r volume phase claim; do
    [[ $phase == Released && $claim ]] || continue
    # The event may be old, and the volume bound again since.
    [[ $(kubectl get pv "$volume" --output "$format") == "$volume Released $claim" ]] || continue
    find "$STATE/volumes/$volume" -mindepth 1 -delete &&
      chown 0:0 "$STATE/volumes/$volume" && chmod 00755 "$STATE/volumes/$volume" &&
      kubectl patch pv "$volume" --type merge --patch '{"spec": {"claimRef": null}}'
  done
}

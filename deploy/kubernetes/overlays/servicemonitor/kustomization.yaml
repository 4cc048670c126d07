apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: upwell
resources:
  - ../../base
components:
  - ../../components/servicemonitor

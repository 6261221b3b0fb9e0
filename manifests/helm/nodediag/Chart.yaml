apiVersion: v2
name: nodediag
description: Says what broke first on a Kubernetes or OpenShift node, why, and what to do
type: application
version: 0.1.0
appVersion: dev
kubeVersion: ">=1.29.0-0"
keywords: [monitoring, node, prometheus, node-problem-detector]

apiVersion: v2
name: bobbin
description: Runs Hadoop YARN's NodeManagers in pods that request only what their containers use.
type: application
# A release's chart has the release's version in both places.
version: 0.0.0
appVersion: 0.0.0
kubeVersion: ">=1.34.0-0"
keywords: [hadoop, yarn]

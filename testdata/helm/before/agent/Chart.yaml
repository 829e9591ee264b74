apiVersion: v2
name: agent
version: 1.8.0

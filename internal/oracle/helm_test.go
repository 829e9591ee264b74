package oracle_test

import _ "helm.sh/helm/v4/pkg/action"

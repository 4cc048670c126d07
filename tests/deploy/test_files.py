"""What can be checked of the deployment files without running them."""

import json

import jsonschema
import kubernetes_validate
import pytest
import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard

from tests.support.deployment import SERVICES, compose, manifests, of_kind, output
from tests.support.programs import ROOT, missing, program
from upwell_services.kafka.settings import prefix_name

BUILDS = ["base", *(f"overlays/{path.name}" for path in sorted((ROOT / "deploy/kubernetes/overlays").iterdir()))]
CUSTOM_GROUPS = ["kafka.strimzi.io", "keda.sh", "monitoring.coreos.com"]


def test_compose_is_valid_private_and_checked():
    services = compose()

    assert services.keys() == {*SERVICES, "kafka", "prometheus", "grafana"}
    for name, service in services.items():
        assert service["healthcheck"]["test"], name
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", [])), name
        assert not any("PASSWORD" in variable for variable in service.get("environment", {})), name
        assert all((ROOT / mount["source"]).exists() for mount in service.get("volumes", []) if mount["type"] == "bind")
    assert all(services[name]["depends_on"]["kafka"]["condition"] == "service_healthy" for name in SERVICES)
    assert services["grafana"]["environment"]["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"
    assert services["grafana"]["environment"]["GF_PLUGINS_PREINSTALL_DISABLED"] == "true"


@pytest.mark.parametrize(
    ("variables", "source", "prefix"),
    [
        ({}, "demo", "upwell"),
        ({"UPWELL_SOURCE": "bluesky"}, "bluesky", "upwell-bluesky"),
        ({"UPWELL_SOURCE": "bluesky,x"}, "bluesky,x", "upwell-bluesky-x"),
    ],
)
def test_one_variable_switches_the_source_and_its_topics(variables, source, prefix):
    services = compose(**variables)
    assert services["listener"]["environment"]["UPWELL_SOURCE"] == source
    assert {prefix_name(services[name]["environment"]["UPWELL_TOPIC_PREFIX"]) for name in SERVICES} == {prefix}


def test_the_dockerfile_passes_hadolint():
    assert output(program("hadolint"), "deploy/Dockerfile") == ""


def closed(schema):
    """A CRD prunes unknown fields in silence; here they are errors."""
    if "properties" in schema and not schema.get("x-kubernetes-preserve-unknown-fields"):
        schema.setdefault("additionalProperties", False)
    named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for inner in [*named, *filter(None, [schema.get("items")])]:
        closed(inner)
    return schema


def validate(resource):
    if resource["apiVersion"].split("/")[0] not in CUSTOM_GROUPS:
        kubernetes_validate.validate(resource, "1.37", strict=True)
        return
    kind = resource["kind"]
    path = next((ROOT / ".cache/tools/crds").glob(f"{kind}.*"), None) or missing(f"there is no schema of {kind}")
    schema = yaml.load(path.read_text(), yaml.CSafeLoader)
    if schema.get("kind") == "CustomResourceDefinition":
        schema = schema["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    jsonschema.Draft202012Validator(closed(schema)).validate(resource)


@pytest.mark.parametrize("build", BUILDS)
def test_every_resource_fits_its_schema(build):
    assert len(of_kind("Deployment", build)) == len(SERVICES)
    for resource in manifests(build):
        validate(resource)
        assert resource["metadata"]["namespace"] == "upwell"


@pytest.mark.parametrize(
    "kind", ["Deployment", "Kafka", "KafkaNodePool", "KafkaUser", "ScaledObject", "ServiceMonitor"]
)
def test_the_validation_notices_a_misspelled_field(kind):
    resource = of_kind(kind)[0]
    validate(resource)
    with pytest.raises(Exception, match="misspelled"):
        validate(resource | {"spec": resource["spec"] | {"misspelled": 1}})


def test_every_pod_is_confined_probed_and_budgeted():
    budgets = [budget["spec"]["selector"] for budget in of_kind("PodDisruptionBudget")]
    for deployment in of_kind("Deployment"):
        pod = deployment["spec"]["template"]["spec"]
        [container] = pod["containers"]
        assert deployment["spec"]["selector"] in budgets
        assert pod["securityContext"]["runAsNonRoot"] and not pod["enableServiceLinks"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
        assert container["resources"]["requests"].keys() == {"cpu", "memory"} and container["resources"]["limits"]
        assert {"startupProbe", "livenessProbe", "readinessProbe"} <= container.keys()
    assert of_kind("Secret") == []


def test_kube_prometheus_stack_selects_the_service_monitor():
    [monitor] = of_kind("ServiceMonitor")
    assert monitor["metadata"]["labels"]["release"] == "kube-prometheus-stack"


def test_the_alert_rules_fire_when_they_should_and_only_then():
    assert "5 rules found" in output(program("promtool"), "check", "config", "deploy/prometheus/prometheus.yml")
    assert "SUCCESS" in output(program("promtool"), "test", "rules", "tests/deploy/alert-cases.yml")


def test_grafana_is_pointed_at_its_dashboards_and_their_data():
    grafana = ROOT / "deploy/grafana"
    [source] = yaml.safe_load((grafana / "provisioning/datasources/prometheus.yml").read_text())["datasources"]
    [provider] = yaml.safe_load((grafana / "provisioning/dashboards/upwell.yml").read_text())["providers"]
    mounts = {mount["target"]: mount["source"] for mount in compose()["grafana"]["volumes"]}
    dashboards = [json.loads(path.read_text()) for path in (ROOT / mounts[provider["options"]["path"]]).iterdir()]

    assert {dashboard["uid"] for dashboard in dashboards} == {"upwell-bursts", "upwell-health"}
    assert {panel["datasource"]["uid"] for board in dashboards for panel in board["panels"]} == {source["uid"]}


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {(path, value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, inner in items for leaf in leaves(inner, f"{path}/{key}")}


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
@pytest.mark.parametrize("file", sorted((ROOT / "deploy/grafana/dashboards").iterdir()), ids=lambda file: file.name)
def test_grafana_s_own_models_know_every_field_of_a_dashboard(file):
    register_default_plugins()
    dashboard = json.loads(file.read_text())
    dashboard["panels"][0]["options"]["misspelled"] = 1
    understood = json.loads(JSONEncoder().encode(Dashboard.from_json(dashboard)))
    assert leaves(dashboard) - leaves(understood) == {("/panels/0/options/misspelled", 1)}

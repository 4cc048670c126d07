"""`upwell topics`: shows how long a pipeline's topics keep their records, and upgrades their settings."""

import click

from upwell.model.errors import UpwellError
from upwell_services.cli.options import option, settings
from upwell_services.kafka.settings import Kafka, Serving, Storage


@click.command()
@option("upgrade", is_flag=True, help="Make the changes that are listed. Kafka then deletes older post text.")
@settings(Kafka, Storage)
def topics(upgrade: bool, kafka: Kafka, storage: Storage) -> None:
    """Show how long a pipeline's topics keep their records, and which settings should change."""
    from upwell_services.kafka import deletion, retention
    from upwell_services.kafka.link import Link
    from upwell_services.kafka.topics import REQUIRED, all_topics

    link = Link(kafka)
    existing = link.patiently(lambda: deletion.topic_ids(link, all_topics(Serving())))
    if not existing:
        raise UpwellError(f"there are no topics under the prefix {kafka.topic_prefix!r}; check --topic-prefix")
    found = retention.configs(link, existing)
    if hidden := existing.keys() - found.keys():
        raise UpwellError(f"this user may not read the settings of {kafka.named(min(hidden))}; grant DescribeConfigs")
    failed = pending = False
    for name, config in found.items():
        click.echo(f"{kafka.named(name)}: kept {retention.kept(config)}")
        needed = REQUIRED | retention.unsafe(name, config, link.replicas).keys()
        # One at a time, so that a setting which the broker refuses does not hold up the others.
        for setting, value in retention.outdated(name, config, storage, link.replicas).items():
            refusal = retention.alter(link, name, {setting: value}) if upgrade else None
            outcome = f"refused ({refusal})" if refusal else "changed" if upgrade else "should change"
            click.echo(f"  {setting} from {config[setting]} to {value}: {outcome}")
            failed |= bool(refusal) and setting in needed
            pending = not upgrade
    if failed:
        raise UpwellError("Kafka refused a change that is needed; ask its operator to make it")
    if pending:
        click.echo("Run this again with --upgrade to make these changes.")

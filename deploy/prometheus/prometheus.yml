global:
  scrape_interval: 10s
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: upwell
    # A name has one address for each replica.
    dns_sd_configs:
      - names: [listener, filter, packer, ranker, dtw, board]
        type: A
        port: 9464
        refresh_interval: 10s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: component

"""Certificates and users for a test broker's TLS and SASL listeners."""

LOGIN = "org.apache.kafka.common.security"


def security_properties(folder, username, password):
    """Write ca.pem, broker.pem and client.pem into `folder`, and give the broker properties that use them."""
    # Imported here so that a plain broker runs without the test dependencies.
    import trustme
    from cryptography.hazmat.primitives import serialization

    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    for name in ("broker", "client"):
        issued = authority.issue_cert("127.0.0.1", "localhost")
        # Kafka reads keys in PKCS#8 only.
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (folder / f"{name}.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
    }
    logins = {
        "plain": f'{LOGIN}.plain.PlainLoginModule required user_{username}="{password}";',
        "scram-sha-256": f"{LOGIN}.scram.ScramLoginModule required;",
        "scram-sha-512": f"{LOGIN}.scram.ScramLoginModule required;",
        "oauthbearer": f'{LOGIN}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";',
    }
    for listener in ("sasl_plaintext", "sasl_ssl"):
        for mechanism, login in logins.items():
            properties[f"listener.name.{listener}.{mechanism}.sasl.jaas.config"] = login
    return properties

<!-- Strimzi's API and its own generator of CRDs. See .ci/install-tools. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>upwell</groupId>
  <artifactId>strimzi-crds</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>io.strimzi</groupId>
      <artifactId>api</artifactId>
      <version>1.2.0</version>
    </dependency>
    <dependency>
      <groupId>io.strimzi</groupId>
      <artifactId>crd-generator</artifactId>
      <version>1.2.0</version>
    </dependency>
  </dependencies>
  <build>
    <directory>${java.io.tmpdir}/upwell-strimzi-crds</directory>
  </build>
</project>

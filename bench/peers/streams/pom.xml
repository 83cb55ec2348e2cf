<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>tieout</groupId>
    <artifactId>peers</artifactId>
    <version>1</version>
  </parent>
  <artifactId>streams</artifactId>

  <dependencies>
    <dependency>
      <groupId>tieout</groupId>
      <artifactId>core</artifactId>
      <version>1</version>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-streams</artifactId>
      <version>4.4.0</version>
    </dependency>
  </dependencies>
</project>

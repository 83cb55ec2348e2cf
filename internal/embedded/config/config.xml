<!-- Tieout rewrites this file on every start. -->
<clickhouse>
    <users_config>users.xml</users_config>

    <!-- A server's pool sizes. The library's own are 1 or 2 threads, with which
         one long merge or view refresh holds up the others. -->
    <background_pool_size>16</background_pool_size>
    <background_common_pool_size>8</background_common_pool_size>
    <background_schedule_pool_size>512</background_schedule_pool_size>

    <!-- As on a server, parts outlive their merge until the merged part has
         surely reached the disk. The library would delete them at once. -->
    <merge_tree>
        <old_parts_lifetime>480</old_parts_lifetime>
    </merge_tree>

    <backups>
        <allowed_path>backups</allowed_path>
    </backups>
</clickhouse>

"""From aspects as DataHub stores them to entities. Both backends gather; only this maps."""

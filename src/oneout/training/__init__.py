"""The LightningModule, its batch schedules and its objectives."""

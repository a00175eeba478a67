import pytest
import rclpy


@pytest.fixture(autouse=True, scope="session")
def _ros():
    rclpy.init()
    yield
    rclpy.shutdown()

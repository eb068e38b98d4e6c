"""What Prefect alone costs."""

from prefect import flow, task


@task
def step():
    pass


@flow
def five_steps():
    for _ in range(5):
        step()


five_steps()

"""Lists all the routers."""

from podium.site.routes import (
    account_pages,
    api_accounts,
    api_phases,
    api_submissions,
    api_uploads,
    board_pages,
    content_pages,
    for_operator,
    phase_pages,
    public_files,
    result_files,
    submission_pages,
)

ROUTERS = (
    api_phases.router,
    api_uploads.router,
    api_submissions.router,
    api_accounts.router,
    content_pages.router,
    phase_pages.router,
    board_pages.router,
    submission_pages.router,
    account_pages.router,
    public_files.router,
    result_files.router,
    for_operator.router,
)
